"""Trips: the ways between visits.

`gaps` finds the times between visits, `lines` and `modes` read one device's fixes there, `finding`
makes trips of them, and `corrections` applies what the user said. `journeys` sums up many trips.
docs/reference/trip-rules.md gives the rules.
"""
