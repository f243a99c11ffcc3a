"""A comparison of models, as tables."""

from typing import Any

from nextstop.cli.terminal import print_table, say


def print_results(results: dict[str, dict[str, Any]], *, apart: bool = True) -> None:
    shown = {"acc@1": "Acc@1", "acc@5": "Acc@5", "acc@10": "Acc@10"}
    shown |= {"precision@5": "Prec@5", "ndcg@10": "NDCG@10", "mrr": "MRR"}
    first = next(iter(results.values()))
    if first["hours"]:
        shown = {"precision@5": "Prec@5", "precision@10": "Prec@10", "recall@5": "Recall@5"}
        shown |= {"recall@10": "Recall@10", "ndcg@10": "NDCG@10", "mrr": "MRR"}
        say(f"Every place visited in the next {first['hours']:g} hours is right.")
    say(f"Board: {first['board'].replace('-', ' ')}. Part: {first['part']}. With 95% intervals.")
    timed = [model for model, result in results.items() if result["uses_target_time"]]
    if timed:
        say("* uses the target's time when it is given.")
    groups = {"All targets": results}
    if apart and first["new"]["targets"] and first["revisit"]["targets"]:
        groups["New places"] = {model: result["new"] for model, result in results.items()}
        groups["Revisits"] = {model: result["revisit"] for model, result in results.items()}
    for title, group in groups.items():
        rows = [
            [model + " *" * (model in timed), *(_cell(result, key) for key in shown)]
            for model, result in group.items()
        ]
        targets = next(iter(group.values()))["targets"]
        say()
        print_table([f"{title}: {targets:,}", *(f">{name}" for name in shown.values())], rows)


def _cell(result: dict[str, Any], measure: str) -> list[str]:
    low, high = result["intervals"][measure]
    return [f"{result[measure]:.3f}", f"{low:.2f}-{high:.2f}".replace("0.", ".")]
