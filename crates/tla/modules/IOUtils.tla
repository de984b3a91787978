---- MODULE IOUtils ----
LOCAL INSTANCE Integers
LOCAL INSTANCE Sequences
LOCAL INSTANCE TLC

IOSerialize(value, path, compress) == Native
IODeserialize(path, compressed) == Native
Serialize(value, path, options) == Native
Deserialize(path, options) == Native

IOExec(command) == Native
IOEnvExec(environment, command) == Native
IOExecTemplate(template, arguments) == Native
IOEnvExecTemplate(environment, template, arguments) == Native
IOEnv == Native

atoi(digits) == Native
zeroPadN(number, width) ==
    LET RECURSIVE Padded(_)
        Padded(digits) == IF Len(digits) < width THEN Padded("0" \o digits) ELSE digits
    IN Padded(ToString(number))
====
