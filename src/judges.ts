// Grading lies below the tools, so their judges are added here. Every entry point imports this file.
export {}
