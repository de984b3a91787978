---- MODULE Bitwise ----
LOCAL INSTANCE Integers

LOCAL And(left, right, position, remaining) == Native
LOCAL Or(left, right, position, remaining) == Native
LOCAL Xor(left, right, position, remaining) == Native

left & right == And(left, right, 0, left)
left | right == Or(left, right, 0, left)
left ^^ right == Xor(left, right, 0, left)
Not(number) == Native
shiftR(number, places) == Native
====
