---- MODULE Quorum ----
\* In a quorum system, any two quorums meet, and a quorum with one more member is still one.
QuorumSystem(nodes) ==
    {quorums \in (SUBSET SUBSET nodes) \ {{}} :
        \A one \in quorums : /\ \A other \in quorums : one \cap other # {}
                             /\ \A node \in nodes : one \cup {node} \in quorums}
====
