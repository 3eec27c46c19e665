/** Where the company's provider sends people back to. */
export const CALLBACK_PATH = '/signin/callback';
