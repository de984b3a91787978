---- MODULE ShiViz ----
\* For a trace of a PlusCal algorithm: which process took each step, and how many steps each has taken.
EXTENDS Toolbox
LOCAL INSTANCE FiniteSets
LOCAL INSTANCE Integers
LOCAL INSTANCE Json

\* A step that moves no process counts for the one that moved last.
LOCAL HostAt(trace, position) ==
    LET host[at \in 1..position] ==
            LET moved == {process \in DOMAIN trace[at].pc : trace[at].pc[process] # trace[at - 1].pc[process]}
            IN IF at = 1 THEN "--" ELSE IF moved = {} THEN host[at - 1] ELSE CHOOSE process \in moved : TRUE
    IN host[position]

Host == HostAt(_TETrace, _TEPosition)
Clock ==
    LET trace == _TETrace
        Steps(process) == {at \in 2.._TEPosition : HostAt(trace, at) = process}
    IN ToJsonObject([process \in DOMAIN trace[1].pc |-> Cardinality(Steps(process))])
====
