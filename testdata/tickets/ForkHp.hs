-- Parent and two children all allocate while heap profiling is on.
import Control.Monad
import qualified Data.Map.Strict as M
import System.Environment
import System.Posix
work :: Int -> IO ()
work n = forM_ [1 .. n] $ \k -> (pure $! M.size (M.fromList [(i * k, i) | i <- [1 .. 60000]])) >>= \s -> when (s < 0) (print s)
main :: IO ()
main = do
  quick <- not . null <$> getArgs
  work 15
  ps <- forM [1, 2] $ \i -> forkProcess (unless quick (work (10 * i)))
  work 15
  mapM_ (getProcessStatus True False >=> print) ps
