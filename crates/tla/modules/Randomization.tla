---- MODULE Randomization ----
LOCAL INSTANCE Naturals
LOCAL INSTANCE FiniteSets

RandomSubset(size, set) == Native
RandomSetOfSubsets(picks, meanSize, set) == Native
RandomSubsetSet(picks, probability, set) == Native
TestRandomSetOfSubsets(picks, meanSize, set) ==
    [trial \in 1..5 |-> Cardinality(RandomSetOfSubsets(picks, meanSize, set))]
====
