"""One user's areas, routines and forecast, as callers see them."""
