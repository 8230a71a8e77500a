/** Options for a JVM that lives a few seconds, in which the optimising compiler costs more than it saves. */
export const briefJava = '-XX:TieredStopAtLevel=1 -XX:+UseSerialGC'
