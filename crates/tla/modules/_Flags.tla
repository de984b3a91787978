---- MODULE _Flags ----
\* What some of TLC's flags add to a model.
LOCAL INSTANCE IOUtils
LOCAL INSTANCE Json
LOCAL INSTANCE Naturals
LOCAL INSTANCE Sequences
LOCAL INSTANCE SequencesExt
LOCAL INSTANCE TLC
LOCAL INSTANCE TLCExt

IsBefore(level) == TLCGet("level") < level

\* A recording has a sequence of numbered states, and one of the steps between them.
JsonRecording(path) == JsonDeserialize(path).counterexample
BinaryRecording(path) ==
    LET sets == IODeserialize(path, TRUE).counterexample
    IN [state |-> SetToSeq(sets.state), action |-> SetToSeq(sets.action)]

LOCAL Save(Write(_), path) ==
    CounterExample.state # {} =>
        /\ Write([counterexample |-> CounterExample, vars |-> UNION {DOMAIN entry[2] : entry \in CounterExample.state}])
        /\ PrintT("CounterExample written: " \o path)
SaveJson(path) == Save(LAMBDA value : JsonSerialize(path, value), path)
SaveBinary(path) == Save(LAMBDA value : IOSerialize(value, path, TRUE), path)

\* JSON tells neither sets from sequences nor model values from strings.
LOCAL HaveSameJson(left, right) == Native

\* `state` is the record of the current state.
Follows(recording, state) ==
    TLCGet("level") <= Len(recording.state) =>
        LET recorded == recording.state[TLCGet("level")][2]
        IN \A name \in DOMAIN recorded \cap DOMAIN state : HaveSameJson(state[name], recorded[name])

\* A state that is recorded twice counts twice. Past its end, a lasso is back where its last step leads.
Place(recording, state) ==
    LET last == IF recording.action = <<>> THEN 1 ELSE Last(recording.action)[3][1]
    IN <<IF TLCGet("level") <= Len(recording.state) THEN TLCGet("level") ELSE last, state>>
====
