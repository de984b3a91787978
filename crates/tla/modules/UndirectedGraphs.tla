---- MODULE UndirectedGraphs ----
\* An undirected graph is a record [node |-> a set, edge |-> a set of sets of one or two nodes].
LOCAL INSTANCE Naturals
LOCAL INSTANCE Sequences

LOCAL Links(nodes) == {{one, other} : one, other \in nodes}

UndirectedGraphs(nodes) == [node : {nodes}, edge : SUBSET Links(nodes)]
IsUndirectedGraph(graph) == DOMAIN graph = {"node", "edge"} /\ graph.edge \subseteq Links(graph.node)
IsLoopFreeUndirectedGraph(graph) == IsUndirectedGraph(graph) /\ \A only \in graph.node : {only} \notin graph.edge
UndirectedSubgraph(graph) ==
    UNION {[node : {nodes}, edge : SUBSET (graph.edge \cap Links(nodes))] : nodes \in SUBSET graph.node}

\* An infinite set, so only membership can be tested.
Path(graph) ==
    {path \in Seq(graph.node) : Len(path) > 0 /\ \A at \in 2..Len(path) : {path[at - 1], path[at]} \in graph.edge}
SimplePath(graph) == Native
AreConnectedIn(one, other, graph) == Native
ConnectedComponents(graph) == Native
IsStronglyConnected(graph) == {graph.node} = ConnectedComponents(graph)
====
