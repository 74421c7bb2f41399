"""Lists the entries of results.json that were measured under other rules or another recipe."""

import argparse

import recipes
import results
import rules
from sc2a2c import UserError


def changes(entry: results.Entry, todays_rules: rules.Fingerprint) -> list[str]:
    found = rules.changes(entry["rules"], todays_rules)
    for flags, recipe in entry["recipes"].items():
        try:
            found += recipes.changes(flags, recipe)
        except UserError as error:
            found.append(f"its flags are refused: {error}")
    return list(dict.fromkeys(found))


def main() -> None:
    todays_rules = rules.fingerprint()
    entries = [pair for section in results.read().values() for pair in section.items()]
    stale = 0
    for name, entry in entries:
        if found := changes(entry, todays_rules):
            print(f"{name}: {'; '.join(found)}\n    {entry['command']}")
            stale += 1
    print(f"{stale} of {len(entries)} entries are stale.")


if __name__ == "__main__":
    argparse.ArgumentParser(description=__doc__).parse_args()
    main()
