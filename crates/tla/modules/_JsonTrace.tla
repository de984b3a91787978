---- MODULE _JsonTrace ----
\* A postcondition that saves the counterexample, as `-dumpTrace json` does.
CONSTANTS _JsonTraceFile, _JsonTraceInputFile

_JsonTrace == LET Flags == INSTANCE _Flags IN Flags!SaveJson(_JsonTraceFile)
====
