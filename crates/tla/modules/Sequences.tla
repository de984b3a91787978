---- MODULE Sequences ----
LOCAL INSTANCE Naturals

Seq(set) == Native
Len(seq) == Native
Head(seq) == Native
Tail(seq) == Native
Append(seq, item) == Native
front \o back == Native
SubSeq(seq, first, last) == Native
SelectSeq(seq, Keep(_)) == Native
====
