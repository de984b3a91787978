---- MODULE TLCExt ----
LOCAL INSTANCE TLC
LOCAL INSTANCE Integers

AssertEq(left, right) ==
    IF left = right THEN TRUE ELSE PrintT("Assertion failed") /\ PrintT(left) /\ PrintT(right) /\ FALSE
AssertError(message, expression) == Native

TLCGetOrDefault(register, default) == Native
\* Stores Combine(old, value) in the register, and is the old value.
TLCGetAndSet(register, Combine(_, _), value, default) ==
    CHOOSE old \in {TLCGetOrDefault(register, default)} : TLCSet(register, Combine(old, value))

Trace == Native
CounterExample == Native
ToTrace(counterexample) == Native
TLCModelValue(name) == Native
TLCFP(value) == Native
TLCEvalDefinition(name) == Native

\* These steer TLC's own evaluation, and change no value.
TLCNoOp(value) == value
TLCCache(value, key) == value
TLCDefer(expression) == TRUE
PickSuccessor(condition) == TRUE
====
