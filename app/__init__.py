"""The web application: JSON and page routes over one service layer."""
