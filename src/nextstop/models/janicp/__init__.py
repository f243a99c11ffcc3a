"""JANICP: attention over inherent and contextual preferences (doi 10.1007/s41019-022-00199-z)."""
