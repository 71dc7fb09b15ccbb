"""The window around the workspaces: menus, the sidebar, the welcome screen."""
