"""What counts as a believable value, wherever it comes in."""

MAX_ID_LENGTH = 200
MAX_TEXT_LENGTH = 500
MAX_NAMES = 300  # of one place, in different languages
MAX_TAGS = 50  # keys, of one place or of one `where`
MAX_TAG_VALUES = 20  # under one key of a place
MAX_TAG_LENGTH = 100  # of a key or a value
MAX_OUTLINE_LENGTH = 4000  # in characters
# Anything outside 1980-2100 is an unset clock or a wrong unit, not a place someone went.
EARLIEST_TIME_S = 315_532_800
LATEST_TIME_S = 4_102_444_800
MAX_RECOMMENDATIONS = 1000
MAX_PLACE_IDS = 10_000  # in one question
MAX_FEEDBACK = 5000  # likes, dislikes, saves and ratings of one user
MAX_SAVED_PLACES = 50_000  # in one file
MAX_EVENTS = 20_000  # of one user. Past that, the oldest tenth goes
EVENTS_LAST_S = 90 * 86_400  # from their arrival. Bookings do not expire
MAX_BOOSTS = 10  # in one question or scenario
MAX_BOOST = 1e6  # times, either way
MAX_SEEN = 50  # places that a visitor has just seen
MAX_ROWS = 10  # lists in one request
MAX_SCENARIOS = 200
MAX_FORECAST_DAYS = 366
MAX_DEVICES = 100  # named ones, for a user. Each has a track of its own to mine
MAX_FRIENDS = 5000
MAX_GROUP = 20  # friends in one question
MAX_STOPS = 12  # of a plan
MAX_STOP_MINUTES = 1440  # at a stop of a saved plan, or on the way to it
MAX_PLANS = 200  # that one user has saved
MAX_PLAN_NAME_LENGTH = 100
MAX_CATEGORIES = 100  # in one question
MAX_COUNTED_KM = 50  # around a position, for its tags
MAX_LIFETIME_S = 3650 * 86_400  # of a token
MAX_ORIGINS = 20  # of a public key
MAX_KEEP_DAYS = 36_500
# A clock set to the wrong zone is hours ahead. One that is further ahead than this is broken.
MAX_AHEAD_S = 2 * 86_400
HIDDEN_M = 75.0  # a place this near to a hidden area counts as hidden too
