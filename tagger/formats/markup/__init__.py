"""`xml`, `html`, `tei` and `vrt`: text inside elements, all of which are kept.

bytes -> `nodes` -> running text (`parser`) -> a tagger -> `vrt` or `tei`
"""
