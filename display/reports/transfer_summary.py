"""A model's move to another instrument, in words and tables."""

from ...models.coverage import served_instruments
from ...models.transfer.move import Moved
from ..descriptions.moves import agreement_in_words, move_in_words, validation_cautions
from .summary import Summary, Table


def summarise_transfer(moved: Moved) -> Summary:
    model, worst = moved.model, max(moved.maps, key=lambda each: each.after.score_error)
    facts = [f"Model {model.id} serves {' and '.join(served_instruments(model))}. Spectra must name their instrument."]
    tables = []
    for each in moved.maps:
        facts.append(f"Moved {move_in_words(model, each)}.")
        if each.least_confidence > model.decider.decision.least_confidence[each.setting]:
            facts.append(f"To allow for its error, a verdict there needs a confidence of {each.least_confidence:.0%}.")
        both = each.before, each.after
        rows = [
            ["Difference in score, in spreads", *(f"{one.score_error:.2f}" for one in both)],
            ["Same best guess", *(f"{one.same_guess:.0%}" for one in both)],
            ["Inside the outlier rule", *(f"{one.familiar:.0%}" for one in both)],
        ]
        title = f"Agreement at {model.probes[each.setting]}" if model.setting_maps else "Agreement"
        caption = "Each sample was moved by a map fitted without it." if each is moved.maps[-1] else ""
        tables.append(Table(title, ["", "Before", "After"], rows, caption))
    headline = f"The instruments agree: {agreement_in_words(worst)}."
    return Summary(headline, True, [*facts, *moved.notes], validation_cautions(model), tables)
