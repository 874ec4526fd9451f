"""An editable install finds a package that pyproject.toml leaves out, but a wheel lacks it."""

import tomllib

from tests.needs import CHECKOUT


def test_every_folder_of_code_is_listed_as_a_package():
    settings = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["tool"]["setuptools"]
    found = {
        ".".join((package, *file.parent.relative_to(CHECKOUT / folder).parts))
        for package, folder in settings["package-dir"].items()
        for file in (CHECKOUT / folder).rglob("*.py")
    }
    assert found == set(settings["packages"])
