"""The names that people give to columns."""

import re
from functools import lru_cache
from typing import Any

from nextstop.core.records.places import FURTHER_DETAILS, PLACE_DETAILS


@lru_cache(maxsize=1024)
def header_key(header: str) -> str:
    """A header without its case, punctuation, spaces or unit: `Latitude (°)` is `latitude`."""
    text = re.sub(r"\((?!utc|gmt|local).*\)", "", header.casefold())
    text = re.sub(r"(?<=utc|gmt) ?[+-][0-9:]+", "", text)
    return re.sub(r"[\W_]+", "", text)


def header_keys(fields: dict[str, Any]) -> dict[str, Any]:
    """A record with its field names spelled as `header_key` spells them. The first wins."""
    return {header_key(name[:100]): value for name, value in reversed(fields.items())}


def _each(prefixes: str, suffixes: str) -> list[str]:
    return [prefix + suffix for suffix in suffixes.split(",") for prefix in prefixes.split(",")]


_PLACE = "place,venue,poi,location,loc,spot,business,store,shop,restaurant,merchant,item"
_PERSON = "user,customer,person,member,visitor,account"
_DEGREES = "deg,degrees,e7"
_EVENT = ",checkin,visit,event,arrival,start,local,utc,gmt"

# In a file with no user column, these may say when a place was listed, not when it was visited.
RECORD_TIMES = ["createdat", "created"]
# These are the time only where nothing else is.
LOOSE_TIMES = ["start", "startedat", "arrival"]
# A visit's bare `id` numbers the visit, so these name a place only in a places file.
CATALOGUE_IDS = ["id", "osmid", "fsqid", "fsqplaceid"]
# These give the position only where no column has the latitude.
GEOMETRIES = ["wkt", "geometry", "geom", "thegeom", "geometrywkt", "wktgeom", "wkbgeometry", "geog"]
CATALOGUE_ROLES = [*FURTHER_DETAILS, "closed"]
CLOSING_DATES = ["dateclosed", "closeddate", "closedon", "closingdate"]
# These hold the place's id, unless another column does: then they hold its name.
BARE_PLACES = ["place", "venue", "poi"]
# These may be a district or a kind of shop, so they are the id only where nothing else can be.
LOOSE_PLACES = [key for key in _PLACE.split(",") if key not in BARE_PLACES]

# For each role, the header keys that fill it, best first.
SPELLINGS: dict[str, list[str]] = {
    # Beside any other user column, a `client_id` names an event or a device.
    "user": [*_each(_PERSON, "id"), "uid", *_each(_PERSON, ""), "username", "clientid", "client"],
    "place": _each(_PLACE, "id"),
    "time": [
        *_each(_EVENT, "time,timestamp,datetime"),
        *_each("time,timestamp,datetime", "utc,gmt,local,s,ms"),
        *("visitedat", "checkedinat", "checkinat", "arrivedat", "dateandtime", "timeofday"),
        *("ts", "when", "epoch", "epochs", "epochms", "unixtime", "unixtimestamp"),
        *("recordedat", "fixtime", "gpstime", "trackedat", "tst"),
        *RECORD_TIMES,
    ],
    "date": [*_each(_EVENT, "date"), "dateutc", "datelocal"],
    "lat": [*_each("," + _PLACE, "lat,latitude"), *_each("lat,latitude", _DEGREES + ",ns"), "y"],
    "lon": [
        *_each("," + _PLACE, "lon,lng,long,longitude"),
        *_each("lon,lng,longitude", _DEGREES + ",ew"),
        "x",
    ],
    "name": [*_each(_PLACE, "name"), "name", "title", *BARE_PLACES, "location"],
    "category": [
        *_each("," + _PLACE, "category,categoryname,catname,categories,cat"),
        *_each(_PLACE, "type"),
        *("subcategory", "type", "kind", "amenity", "building", "fsqcategorylabels"),
    ],
    "end": [
        *_each("end,departure,checkout,leave", "time,timestamp,datetime,"),
        *("endedat", "leftat", "departedat", "finishedat", "checkedoutat"),
    ],
    "device": _each("device,tracker", "id,,name,tag"),
    "accuracy": [*_each("accuracy,horizontalaccuracy,gpsaccuracy", ",m,meters,metres"), "acc"],
    "opening_hours": ["openinghours", "openingtimes", "businesshours", "hours"],
    "address": ["address", "streetaddress", "fulladdress", "addrfull"],
    "website": ["website", "contactwebsite", "homepage", "url"],
    "closed": [
        *("closed", "isclosed", "permanentlyclosed", "operatingstatus", "businessstatus"),
        *CLOSING_DATES,
    ],
    "private": ["private", "isprivate"],
    "offset": [
        *_each("timezoneoffset,utcoffset,tzoffset,timeoffset,offset", ",s,min,minutes"),
        *("timezone", "tz"),
    ],
    "split": ["split", "splittag"],
    "target": ["target", "istarget"],
}
# Only a log of named places has these.
EVENT_SPELLINGS = {
    "event": _each("event,action,interaction,feedback,behavior,behaviour", "type,kind,,name"),
    "value": ["userrating", "myrating", "rating", "stars", "ratingvalue"],
    "event_id": _each("event,interaction", "id,uuid"),
    "request_id": ["requestid"],
}
# These may as well hold a place's category, so they hold events only if a cell shows it.
LOOSE_EVENTS = ["type", "kind", "activity", "activitytype", "verb"]
SURE_EVENT_WORDS = {
    *("view", "viewed", "pageview", "detailview", "viewitem"),
    *("click", "clicked", "tapped", "shown", "impression"),
}
EVENT_WORDS = {
    word: meaning
    for meaning, words in {
        "visit": "visit visited checkin checkedin",
        "view": "view viewed pageview detailview viewitem read",
        "click": "click clicked tap tapped",
        "booking": "booking book booked reservation reserve reserved purchase purchased order",
        "shown": "shown impression",
        "like": "like liked thumbsup",
        "dislike": "dislike disliked thumbsdown",
        "save": "save saved bookmark bookmarked favorite favourite wishlist",
        "dismiss": "dismiss dismissed notinterested",
        "rating": "rating rate rated review",
    }.items()
    for word in words.split()
}
SPELLINGS |= {detail: [header_key(detail)] for detail in PLACE_DETAILS if detail not in SPELLINGS}
# Columns that finish another's value, as GPS loggers and photo tools write them.
SUFFIXES = {
    "lat": ["ns", *_each("lat,latitude,gpslatitude", "ref,dir,hemisphere")],
    "lon": ["ew", *_each("lon,longitude,gpslongitude", "ref,dir,hemisphere")],
    "time": ["ampm"],
}
_FLAG = ",is,has"
# The same for each standard tag.
TAG_SPELLINGS: dict[str, list[str]] = {
    "categories": ["categories", "alternatecategories", "othercategories"],
    "cuisine": ["cuisine", "cuisines", "cuisinetype", "foodtype"],
    "diet": ["diet", "diets", "dietary", "dietaryoptions"],
    "sport": ["sport", "sports"],
    "brand": ["brand", "brandname", "brands", "chainname"],
    "price": _each("price", "level,tier,range,class,category,"),
    "rating": [
        *_each(",average,avg,mean,star,overall," + _PLACE, "rating"),
        *_each("rating", "avg,average,value,5,10,outof5,outof10"),
    ],
    "ratings": [
        *_each("rating,ratings,review,reviews,userrating,userratings", "count,total"),
        *_each("num,numberof,n,total,", "ratings,reviews"),
        "votes",
    ],
    "fame": ["fame"],
    "confidence": ["confidence"],
    "fee": _each(_FLAG, "fee,entryfee,entrancefee,admissionfee"),
    "wheelchair": _each(_FLAG, "wheelchair,wheelchairaccess,wheelchairaccessible,stepfree"),
    "outdoor_seating": _each(_FLAG, "outdoorseating,outsideseating,terrace,patio"),
    "takeaway": _each(_FLAG, "takeaway,takeout"),
    "wifi": _each(_FLAG, "wifi,freewifi,wlan"),
    "kids": _each(_FLAG, "kids,kidfriendly,goodforkids,childfriendly,familyfriendly"),
    "dogs": _each(_FLAG, "dogs,dog,dogfriendly,dogsallowed,petfriendly"),
    "indoor": _each(_FLAG, "indoor,indoors"),
}
# Columns that say yes or no to one diet.
DIETS = {
    key: diet
    for diet in ("vegetarian", "vegan", "halal", "kosher", "gluten_free")
    for key in _each(_FLAG + ",diet,serves", header_key(diet))
}
KNOWN_KEYS = frozenset(CATALOGUE_IDS).union(GEOMETRIES, *SPELLINGS.values())
