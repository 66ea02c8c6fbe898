"""What pyproject.toml cannot say: the checkout's folders become the subpackages of `zoobreak`."""

import sys
from pathlib import Path

from setuptools import Distribution, find_namespace_packages, setup

FOLDERS = ("envs", "agents", "train", "configs")
packages = find_namespace_packages(include=[*FOLDERS, *(f"{folder}.*" for folder in FOLDERS)])
package_dir = {"zoobreak": "zoobreak"} | {f"zoobreak.{folder}": folder for folder in FOLDERS}
# This folder holds only a link to zoobreak/, so an editable install can put it on the path, where
# type checkers look. Where Git has made no links, setuptools installs an import hook instead.
if "editable_wheel" in sys.argv and Path(".editable/zoobreak").is_symlink():
    package_dir = {"": ".editable"}


class WithDataWhenEditable(Distribution):
    """Setuptools' editable install asks for `has_data`, and without it leaves out `data_files`."""

    has_data = Distribution.has_data_files


setup(
    package_dir=package_dir,
    packages=["zoobreak", *(f"zoobreak.{package}" for package in packages)],
    data_files=[("../purelib", ["zoobreak.pth"])],  # A wheel's `purelib` goes to site-packages.
    distclass=WithDataWhenEditable,
)
