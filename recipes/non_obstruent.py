"""The non-obstruent tier of Huckvale's experiment: its scores and its confusions.

python recipes/non_obstruent.py MONOSYLLABLES
"""

from monos import report_on

from tiers.non_obstruent import TIER

if __name__ == "__main__":
    report_on(TIER.name, __doc__)
