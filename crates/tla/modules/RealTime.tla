---- MODULE RealTime ----
EXTENDS Reals
VARIABLE now

\* Time passes without bound, and in steps that leave `others` alone.
RTnow(others) ==
    LET Tick == now' \in Real /\ now' > now /\ UNCHANGED others
    IN now \in Real /\ [][Tick]_now /\ \A limit \in Real : WF_now(Tick /\ now' > limit)

\* The action happens only after it was enabled for `least`, and is never enabled for longer than `most`.
RTBound(Action, others, least, most) ==
    \EE waited :
        /\ waited = 0
        /\ [][waited' = IF ~<<Action>>_others /\ (ENABLED <<Action>>_others)' THEN waited + (now' - now) ELSE 0
             ]_<<waited, others, now>>
        /\ [][Action => least <= waited]_others
        /\ [](waited <= most)
====
