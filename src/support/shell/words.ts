import { parse } from 'shell-quote'

/** A command's words. Whether it is well formed is for its shell to say. */
export function shellWords(command: string, variables: NodeJS.ProcessEnv = {}): string[] {
  try {
    return parse(command, variables).filter((word) => typeof word === 'string')
  } catch {
    return command.match(/\S+/g) ?? []
  }
}
