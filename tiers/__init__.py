"""Speech described on parallel phonetic tiers."""
