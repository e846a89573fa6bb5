"""The reference's tables, packed into memory words."""

from tensim.model.fixed import logarithm as ref

FALL_BITS = int(ref.K_FALL.max()).bit_length()

LOG_TABLE: list[int] = ref.LOG_CORRECTION.tolist()
# 2^-f above 2^f, whose leading one is not stored
POWER_TABLE: list[int] = (
    ref.FALLING << ref.RISING_FRACTION | ref.RISING - (1 << ref.RISING_FRACTION)
).tolist()
# K above its fall to the next entry
K_TABLE: list[int] = ((ref.K_START & 0xFFFF) << FALL_BITS | ref.K_FALL).tolist()

SCALER_FIELDS = (15, 5, 16, 16)  # the bits kept of an entry's words: gain, shift, and the bias's halves
