---- MODULE FiniteSets ----
LOCAL INSTANCE Naturals
LOCAL INSTANCE Sequences

IsFiniteSet(set) == Native
Cardinality(set) == Native
====
