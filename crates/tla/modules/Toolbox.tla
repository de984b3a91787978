---- MODULE Toolbox ----
LOCAL INSTANCE TLC
LOCAL INSTANCE TLCExt
LOCAL INSTANCE Naturals

_TETrace == Trace
_TEPosition == IF TLCGet("level") = 0 THEN 1 ELSE TLCGet("level")
====
