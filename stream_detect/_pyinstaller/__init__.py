"""PyInstaller finds this folder, and the hook in it, through an entry point."""


def hook_folders() -> list[str]:
    return list(__path__)
