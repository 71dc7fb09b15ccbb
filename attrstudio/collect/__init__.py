"""Fill a folder from a picture search on the web, and keep the credits."""
