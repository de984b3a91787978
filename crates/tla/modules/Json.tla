---- MODULE Json ----
ToJson(value) == Native
ToJsonArray(value) == Native
ToJsonObject(value) == Native
JsonSerialize(path, value) == Native
JsonDeserialize(path) == Native
ndJsonSerialize(path, values) == Native
ndJsonDeserialize(path) == Native
====
