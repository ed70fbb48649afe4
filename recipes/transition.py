"""The transition tier of Huckvale's experiment: its scores and its confusions.

python recipes/transition.py MONOSYLLABLES
"""

from monos import report_on

from tiers.transition import TIER

if __name__ == "__main__":
    report_on(TIER.name, __doc__)
