---- MODULE _TLCTrace ----
\* A postcondition that saves the counterexample, as `-dumpTrace tlc` does.
CONSTANTS _TLCTraceFile, _TLCTraceInputFile

_TLCTrace == LET Flags == INSTANCE _Flags IN Flags!SaveBinary(_TLCTraceFile)
====
