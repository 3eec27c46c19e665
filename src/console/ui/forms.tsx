import { type Child, createContext, type PropsWithChildren, useContext } from 'hono/jsx';
import type { Fields } from '../fields.js';
import { useVisit } from '../visit.js';

interface FormProps {
  action: string;
  /** Hidden fields. */
  values?: Record<string, string | number | undefined>;
  /** A question to ask first. */
  confirm?: string;
  look?: string;
}

export const Hidden = ({ values = {} }: Pick<FormProps, 'values'>) => (
  <>
    {Object.entries(values).map(
      ([name, value]) => value !== undefined && <input type="hidden" name={name} value={value} />,
    )}
  </>
);

/** What was typed into the form around a field, where that very form was refused. */
const Refused = createContext<Fields | undefined>(undefined);

export function Form({ action, values, confirm, look, children }: PropsWithChildren<FormProps>) {
  const { session, refusal, form, path, url } = useVisit();
  return (
    <form method="post" action={action} class={look} data-confirm={confirm}>
      <Hidden values={{ ...values, csrf: session.csrfToken }} />
      <Refused.Provider value={refusal && action === url(path) ? form : undefined}>{children}</Refused.Provider>
    </form>
  );
}

export const Submit = ({ kind = 'primary', children }: PropsWithChildren<{ kind?: string }>) => (
  <button type="submit" class={`button ${kind}`}>
    {children}
  </button>
);

interface FieldProps {
  name: string;
  label: string;
  hint?: Child;
  value?: string | number;
  wide?: boolean;
}

/** After a refusal, a field holds what was typed into it. */
function useValue({ name, value }: FieldProps): string {
  const typed = useContext(Refused);
  return String((typed?.flag(name) ? typed.text(name) : value) ?? '');
}

const attributesOf = ({ name, hint }: FieldProps) => ({
  name,
  id: `field-${name}`,
  'aria-describedby': hint ? `hint-${name}` : undefined,
});

const Labelled = ({ field, children }: PropsWithChildren<{ field: FieldProps }>) => (
  <div class={field.wide ? 'field wide' : 'field'}>
    <label for={`field-${field.name}`}>{field.label}</label>
    {children}
    {field.hint && (
      <p class="meta" id={`hint-${field.name}`}>
        {field.hint}
      </p>
    )}
  </div>
);

export function Input(field: FieldProps & { type?: 'text' | 'date'; placeholder?: string; required?: boolean }) {
  const { type = 'text', placeholder, required } = field;
  const typing = { autocomplete: 'off', autocapitalize: 'none', spellcheck: false } as const;
  return (
    <Labelled field={field}>
      <input {...attributesOf(field)} {...typing} {...{ type, placeholder, required }} value={useValue(field)} />
    </Labelled>
  );
}

export const TextArea = (field: FieldProps & { placeholder?: string }) => (
  <Labelled field={field}>
    <textarea {...attributesOf(field)} rows={3} placeholder={field.placeholder}>
      {useValue(field)}
    </textarea>
  </Labelled>
);

/** `options` are pairs of a value and its label. */
export function Select(field: FieldProps & { options: (readonly [string, string])[] }) {
  const chosen = useValue(field);
  return (
    <Labelled field={field}>
      <select {...attributesOf(field)}>
        {field.options.map(([value, label]) => (
          <option value={value} selected={value === chosen}>
            {label}
          </option>
        ))}
      </select>
    </Labelled>
  );
}

export function Check({ name, label, hint, checked }: Omit<FieldProps, 'value'> & { checked?: boolean }) {
  const typed = useContext(Refused);
  return (
    <label class="check wide">
      <input type="checkbox" name={name} value="true" checked={typed?.flag(name) ?? checked} />
      <span>
        {label}
        <span class="meta">{hint}</span>
      </span>
    </label>
  );
}
