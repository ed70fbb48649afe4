"""The obstruent tier of Huckvale's experiment: its scores and its confusions.

python recipes/obstruent.py MONOSYLLABLES
"""

from monos import report_on

from tiers.obstruent import TIER

if __name__ == "__main__":
    report_on(TIER.name, __doc__)
