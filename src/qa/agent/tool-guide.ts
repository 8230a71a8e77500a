import { z } from 'zod'
import { type ModelQuestion, type Tools, wholePrompt } from '../models/testers.js'

export const commandName = 'tieoff-qa'
export const mcpConfigName = 'mcp.json'

type Schema = z.core.JSONSchema.JSONSchema

function typeWords(schema: Schema): string {
  if (schema.enum) return schema.enum.map((value) => JSON.stringify(value)).join(' | ')
  if (schema.type === 'array') return `a list of ${typeWords(schema.items as Schema)}`
  return schema.type === 'object' ? `{ ${fieldWords(schema).join('; ')} }` : String(schema.type)
}

function fieldWords({ properties = {}, required = [] }: Schema): string[] {
  return Object.entries(properties as Record<string, Schema>).map(([name, field]) => {
    const meaning = field.description ? ` (${field.description})` : ''
    return `${name}${required.includes(name) ? '' : '?'}: ${typeWords(field)}${meaning}`
  })
}

const examples = {
  criteria: `set_criteria '{"criteria": [{"text": "A saved note is listed."}]}'`,
  test: `act '{"action": "fill", "ref": "e12", "text": "Milk"}'`,
  review: `review '{"reason": "WHY IT IS SOUND OR NOT", "sound": false}'`,
}

/** How to call the tools of a task. It is the command's `--help`, and a part of the prompt. */
export function toolGuide({ task, tools }: Pick<ModelQuestion<Tools>, 'task' | 'tools'>): string {
  const described = Object.entries(tools).map(([name, schema]) =>
    [`${name}: ${schema.description}`, ...fieldWords(z.toJSONSchema(schema))].join('\n    '),
  )
  return `Usage: ./${commandName} TOOL 'JSON'
       ./${commandName} TOOL - < FILE     reads the JSON from stdin, which spares you quoting
Example: ./${commandName} ${examples[task]}

The tools, where ? marks a field that may be left out:
${described.join('\n')}`
}

/** All that an agent is told when it starts. */
export function agentPrompt(question: ModelQuestion<Tools>): string {
  return `${question.system}

You call a tool by running ./${commandName} in your shell, in the folder where you start. The same tools are served over MCP, as ${mcpConfigName} there says.
Only tool calls count: what you say or write is not read. Use nothing else, and do not look for the app or its code. Nobody can answer a question.
Wait for each reply and read it whole, since it may bring your next task. Go on until a reply says that you are done.

${toolGuide(question)}

${wholePrompt(question)}
`
}
