---- MODULE Graphs ----
\* A directed graph is a record [node |-> a set, edge |-> a set of pairs].
EXTENDS Naturals, Sequences, FiniteSets, SequencesExt, Relation

EmptyGraph == [node |-> {}, edge |-> {}]
Graphs(nodes) == [node : {nodes}, edge : SUBSET (nodes \X nodes)]
GraphUnion(left, right) == [node |-> left.node \cup right.node, edge |-> left.edge \cup right.edge]
Transpose(graph) == [node |-> graph.node, edge |-> {<<to, from>> : <<from, to>> \in graph.edge}]

IsDirectedGraph(graph) == DOMAIN graph = {"node", "edge"} /\ graph.edge \subseteq graph.node \X graph.node
IsUndirectedGraph(graph) == IsDirectedGraph(graph) /\ Transpose(graph) = graph
DirectedSubgraph(graph) ==
    UNION {[node : {nodes}, edge : SUBSET (graph.edge \cap (nodes \X nodes))] : nodes \in SUBSET graph.node}
UndirectedSubgraph(graph) == {part \in DirectedSubgraph(graph) : Transpose(part) = part}

Successors(graph, from) == {to \in graph.node : <<from, to>> \in graph.edge}
Predecessors(graph, to) == {from \in graph.node : <<from, to>> \in graph.edge}
AllSuccessors(graph, nodes) == {to \in graph.node : \E from \in nodes : <<from, to>> \in graph.edge}
AllPredecessors(graph, nodes) == {from \in graph.node : \E to \in nodes : <<from, to>> \in graph.edge}
OutDegree(graph, from) == Cardinality(Successors(graph, from))
InDegree(graph, to) == Cardinality(Predecessors(graph, to))
Roots(graph) == graph.node \ AllSuccessors(graph, graph.node)
Leaves(graph) == graph.node \ AllPredecessors(graph, graph.node)

\* An infinite set, so only membership can be tested.
Path(graph) ==
    {path \in Seq(graph.node) : Len(path) > 0 /\ \A at \in 2..Len(path) : <<path[at - 1], path[at]>> \in graph.edge}
SimplePath(graph) == Native
AreConnectedIn(from, to, graph) == Native
IsStronglyConnected(graph) == Native
ConnectionsIn(graph) == [from, to \in graph.node |-> AreConnectedIn(from, to, graph)]
Descendants(graph, from) ==
    {to \in graph.node : \E next \in Successors(graph, from) : AreConnectedIn(next, to, graph)}
Ancestors(graph, to) == Descendants(Transpose(graph), to)

HasCycle(graph) == \E start \in graph.node : \E next \in Successors(graph, start) : AreConnectedIn(next, start, graph)
IsDag(graph) == IsDirectedGraph(graph) /\ ~HasCycle(graph)
\* The edges of a tree point towards its root.
IsTreeWithRoot(graph, root) ==
    /\ IsDirectedGraph(graph)
    /\ root \in Leaves(graph)
    /\ \A from \in graph.node : OutDegree(graph, from) <= 1 /\ AreConnectedIn(from, root, graph)
IsBipartiteWithPartitions(graph, left, right) ==
    /\ left \cap right = {}
    /\ graph.node \subseteq left \cup right
    /\ graph.edge \subseteq (left \X right) \cup (right \X left)
====
