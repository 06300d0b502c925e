"""What is concluded about one spectrum."""

from dataclasses import dataclass

from .reasons import ADVICE, SCORE_REASONS, Reason, in_order


@dataclass(slots=True)
class Verdict:
    """The guess is for offline use. Whatever reaches a person goes by `label` and `probabilities`."""

    withheld: tuple[Reason, ...]
    best_guess: str | None = None
    guess_probabilities: dict[str, float] | None = None

    @property
    def label(self) -> str | None:
        return None if self.withheld else self.best_guess

    @property
    def probabilities(self) -> dict[str, float] | None:
        return None if self.withheld else self.guess_probabilities

    @property
    def advice(self) -> list[str]:
        return [ADVICE[reason] for reason in self.withheld]

    def blinded(self) -> "Verdict":
        """With no guess, and none of the reasons that would hint at the model's score."""
        harmless = [reason for reason in self.withheld if reason not in SCORE_REASONS]
        return Verdict(in_order([Reason.BLIND, *harmless]))
