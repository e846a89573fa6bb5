"""Parts that know nothing of a model.

pipeline  registers and small combinational helpers
counters  loop counters and nested address walks
memories  memories that map onto a known number of RAM blocks
families  an FPGA family's multipliers, memories and other primitives
"""
