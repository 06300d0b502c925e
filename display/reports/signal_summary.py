"""The signal's findings and the comparison of settings, in words and tables."""

from ...models.cohort.columns import counted
from ...models.p_text import p_statement, p_value
from ...models.signal.findings import Comparison, Findings, RegionFinding, SettingSignal, Span
from .charts import unit_suffix
from .detail_tables import cohort_table
from .makeup_table import makeup_tables
from .summary import ABSENT, Summary, Table, confounding_tables, number, subjects_line

STATISTICS = {"t": "|t| / 1.96", "t1": "t / 1.65", "p": "0.05 / p", "fp": "fraction-product / 0.25"}


def span_name(span: Span) -> str:
    return f"{span.start:.5g} to {span.end:.5g}"


def summarise_findings(findings: Findings) -> Summary:
    regions = findings.regions
    headline, good, caption = _headline(findings)
    preprocessings = dict.fromkeys(str(each.preprocessing) for each in (regions or [findings]))
    facts = [
        subjects_line(findings.subjects),
        f"Preprocessing: {' and '.join(preprocessings)}.",
        f"Statistic: {STATISTICS[findings.statistic]}, with {findings.permutations} permutations of subjects "
        f"(seed {findings.seed}).",
        *findings.notes,
    ]
    if miss := findings.nearest_miss:
        p = p_statement(miss.p, findings.least_p)
        facts.append(f"The nearest miss is {span_name(miss)}: signal {number(miss.signal)}, {p}.")
    tables = [_regions_table(findings, caption)] if regions else []
    tables += makeup_tables([(span_name(region), region.makeup) for region in regions])
    remarks = [f"{span_name(region)}: {region.remark}" for region in regions if region.remark]
    cautions = [*findings.confounding.cautions, *remarks]
    tables += confounding_tables(findings.confounding)
    return Summary(headline, good, facts, cautions, tables, appendix=[cohort_table(findings.cohort)])


def _headline(findings: Findings) -> tuple[str, bool, str]:
    count, passed = len(findings.regions), sum(region.p <= 0.05 for region in findings.regions)
    if findings.searched:
        headline = f"{counted(count, 'region') if count else 'No region'} with a family-wise p of 0.05 or less."
        return headline, count > 0, "The search flatters signal and effect size. p and 'at least' (95%) allow for it."
    if findings.regions[0].confirmed is None:
        headline = f"The classes differ in {passed} of {counted(count, 'named region')}."
        return headline, passed > 0, "p holds only for regions that were chosen before these data were seen."
    headline = f"Confirmed {passed} of the model's {counted(count, 'region')}."
    if reversed_ := sum(region.effect_size < 0 for region in findings.regions):
        headline += f" In {reversed_}, the classes differ the other way."
    return headline, passed == count, "Regions, directions and preprocessing are the model's, and p is one-sided."


def _regions_table(findings: Findings, caption: str) -> Table:
    regions = findings.regions
    trait, *other_traits = dict.fromkeys(region.preprocessing.trait for region in regions)
    of_model = regions[0].confirmed is not None
    higher = "expected higher in" if of_model else "higher in"
    unit = unit_suffix(findings.cohort.axis_unit)
    header = [f"Region,{unit}" if unit else "Region", "Pixels"]
    header += [(higher if other_traits else f"{trait} {higher}").capitalize(), "Than", "Signal", "Effect size", "p"]
    rows = [_region_row(region, findings.least_p, names_trait=bool(other_traits)) for region in regions]
    return Table("Regions", [*header, "Confirmed"] if of_model else header, rows, caption)


def _region_row(region: RegionFinding, least_p: float, names_trait: bool) -> list[str]:
    higher = f"{region.higher_in} ({region.preprocessing.trait})" if names_trait else region.higher_in
    other = next(name for name in region.classes if name != region.higher_in)
    effect_size = number(region.effect_size, ".2f")
    if region.least_effect_size is not None:
        effect_size += f" (at least {region.least_effect_size:.2f})"
    figures = [number(region.signal), effect_size, p_value(region.p, least_p)]
    if region.confirmed is not None:
        denial = "no, reversed" if region.effect_size < 0 else "no"
        figures.append("yes" if region.confirmed else denial)
    return [span_name(region), str(region.pixels), higher, other, *figures]


def summarise_comparison(comparison: Comparison) -> Summary:
    chosen = ", chosen from all the settings alike" if comparison.region_was_chosen else ""
    same = "The same ones at every setting." if comparison.paired else "As many, but not the same, at every setting."
    unit = unit_suffix(comparison.cohort.axis_unit)
    facts = [
        f"{subjects_line(comparison.subjects)} {same}",
        *(
            f"Region: {span_name(span)}{unit} ({counted(span.pixels, 'pixel')}), "
            f"{span.preprocessing.trait} higher in {span.higher_in}{chosen}. Preprocessing: {span.preprocessing}."
            for span in comparison.regions
        ),
        f"Statistic: {STATISTICS[comparison.statistic]}. Seed {comparison.seed}.",
        *comparison.notes,
    ]
    timed = any(entry.duration_s is not None for entry in comparison.settings)
    header = [*comparison.by, "Signal", "95% interval", "Behind the leader by", *(["Seconds"] if timed else [])]
    rows = [_setting_row(entry)[: len(header)] for entry in comparison.settings]
    caption = "Intervals are from resampling the subjects, and allow for the choice of region and leader."
    if comparison.statistic != "fp":
        caption += " Below 0, the classes are not told apart."
    if any(entry.reversed for entry in comparison.settings):
        caption += " Reversed: the classes differ the other way there."
    table, cohort = Table("Settings", header, rows, caption), cohort_table(comparison.cohort)
    return Summary(comparison.conclusion, comparison.best is not None, facts, (), [table], appendix=[cohort])


def _setting_row(entry: SettingSignal) -> list[str]:
    return [
        *(value or "(blank)" for value in entry.setting.values()),
        f"{'reversed, ' if entry.reversed else ''}{'none' if entry.signal is None else number(entry.signal)}",
        _range(entry.low, entry.high),
        "leader" if entry.behind_leader is None else _range(*entry.behind_leader),
        number(entry.duration_s),
    ]


def _range(low: float | None, high: float | None) -> str:
    if low is None:
        return ABSENT if high is None else f"up to {high:.1f}"
    return f"{low:.1f} or more" if high is None else f"{low:.1f} to {high:.1f}"
