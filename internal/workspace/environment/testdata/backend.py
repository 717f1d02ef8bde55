"""A build backend, and a maker of wheels, that needs nothing from an index."""

import os
import sys
import zipfile


def wheel(folder, name, version, files, requires=()):
    info = f"{name}-{version}.dist-info"
    metadata = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"
    files[f"{info}/METADATA"] = metadata + "".join(f"Requires-Dist: {r}\n" for r in requires)
    files[f"{info}/WHEEL"] = "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
    files[f"{info}/entry_points.txt"] = f"[console_scripts]\n{name} = {name}:main\n"
    files[f"{info}/RECORD"] = "".join(f"{path},,\n" for path in [*files, f"{info}/RECORD"])
    filename = f"{name}-{version}-py3-none-any.whl"
    with zipfile.ZipFile(os.path.join(folder, filename), "w") as archive:
        for path, text in files.items():
            archive.writestr(path, text)
    return filename


def build_editable(folder, config_settings=None, metadata_directory=None):
    import tomllib

    with open("pyproject.toml", "rb") as file:
        requires = tomllib.load(file)["project"]["dependencies"]
    return wheel(folder, "app", "1", {"app.pth": os.path.abspath("src")}, requires)


def build_wheel(folder, config_settings=None, metadata_directory=None):
    with open("src/app.py") as file:
        return wheel(folder, "app", "1", {"app.py": file.read()})


if __name__ == "__main__":
    folder, name, version = sys.argv[1:]
    wheel(folder, name, version, {f"{name}.py": f"version = {version}\n"})
