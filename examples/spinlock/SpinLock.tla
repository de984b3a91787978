------------------------------ MODULE SpinLock ------------------------------
(* A test-and-set lock. It excludes, but a thread can starve unless the     *)
(* scheduler is strongly fair.                                              *)
CONSTANT Threads

VARIABLES locked, pc
vars == <<locked, pc>>

Init == locked = FALSE /\ pc = [t \in Threads |-> "idle"]

Move(t, from, to) == pc[t] = from /\ pc' = [pc EXCEPT ![t] = to]

Request(t) == Move(t, "idle", "waiting") /\ UNCHANGED locked

Acquire(t) == ~locked /\ Move(t, "waiting", "critical") /\ locked' = TRUE

Release(t) == Move(t, "critical", "idle") /\ locked' = FALSE

Next == \E t \in Threads : Request(t) \/ Acquire(t) \/ Release(t)

WeaklyFair == Init /\ [][Next]_vars /\ \A t \in Threads : WF_vars(Release(t)) /\ WF_vars(Acquire(t))
StronglyFair == WeaklyFair /\ \A t \in Threads : SF_vars(Acquire(t))

Exclusion == \A s, t \in Threads : pc[s] = "critical" /\ pc[t] = "critical" => s = t

NoStarvation == \A t \in Threads : pc[t] = "waiting" ~> pc[t] = "critical"
=============================================================================
