"""Invented files in the layouts of Google Takeout and of map apps' favourites."""

import json

LINK = "https://www.google.com/maps/place/x/data=!4m2!3m1!1s0x1:0x2"
MADE, MADE_S = "2024-05-17T12:00:00Z", 1715947200


def entry(name, at, stars=None, date=MADE):
    properties = {"date": date, "google_maps_url": LINK, "location": {"name": name}}
    properties |= {} if stars is None else {"five_star_rating_published": stars}
    geometry = {"type": "Point", "coordinates": at[::-1]}
    return {"type": "Feature", "geometry": geometry, "properties": properties}


def features(*entries):
    return '{"features": [\n' + ",\n".join(map(json.dumps, entries)) + "]}"


def google_list(*names):
    return "Title,Note,URL,Tags,Comment\n,,,,\n" + "".join(f"{x},,{LINK},,\n" for x in names)


def waypoints(*pins, more=""):
    points = (
        f'<wpt lat="{lat}" lon="{lon}"><time>{MADE}</time><name>{name}</name></wpt>\n'
        for name, (lat, lon) in pins
    )
    return f"<gpx>\n{''.join(points)}{more}</gpx>"


def placemarks(*pins, each="", more=""):
    points = (
        f"<Placemark><name>{name}</name>{each}"
        f"<Point><coordinates>{lon},{lat}</coordinates></Point></Placemark>\n"
        for name, (lat, lon) in pins
    )
    return f"<kml><Document>\n{''.join(points)}{more}</Document></kml>"
