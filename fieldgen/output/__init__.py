"""The files and tables that users see."""
