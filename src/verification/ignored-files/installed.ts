const DEPENDENCIES = /(^|\/)(node_modules|\.?venv|\.dart_tool|\.fvm|\.yarn|vendor)(\/|$)/;

/** Whether a path lies among installed packages. */
export const isDependency = (path: string): boolean => DEPENDENCIES.test(path);
