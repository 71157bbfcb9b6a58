"""Take the HMM alone out of a model that has a network or a student as well."""

from tagger.errors import TaggerError
from tagger.model.model import Parameters
from tagger.model.settings import Settings

# The settings that change when a network joins the HMM.
DECODING = "candidate_floor beam confidence_power chain_power word_power network_power"


def preset_of(parameters: Parameters) -> str:
    return "distilled" if parameters.student else "accurate" if parameters.network else "fast"


def with_preset(parameters: Parameters, preset: str | None) -> Parameters:
    """`accurate`, like None, is all that the model has."""
    if preset not in (None, "fast", "accurate"):
        raise TaggerError(f"unknown preset {preset!r}; choose fast or accurate")
    if preset == "accurate" and preset_of(parameters) == "fast":
        raise TaggerError("this model has only the fast preset; train it with --preset accurate")
    if preset != "fast" or preset_of(parameters) == "fast":
        return parameters
    plain = {name: Settings._field_defaults[name] for name in DECODING.split()}
    settings = parameters.settings._replace(**plain)
    return parameters._replace(settings=settings, network=None, student=None)
