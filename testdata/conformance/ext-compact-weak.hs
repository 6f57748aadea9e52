-- Weak pointers and stable names of objects in a compact region last as long as the region.
import Control.Exception
import Control.Monad
import Data.IORef
import Data.Maybe
import GHC.Compact
import System.Mem
import System.Mem.StableName
import System.Mem.Weak

say :: Show a => String -> a -> IO ()
say label x = putStrLn (label ++ ": " ++ show x)

interior :: Int -> IO ()
interior n = do
  c <- compact [n .. n + 50000]
  rest <- newIORef $! drop 40000 (getCompact c)
  name <- makeStableName =<< readIORef rest
  weak <- readIORef rest >>= \xs -> mkWeak xs "value" Nothing
  replicateM_ 2 performMajorGC
  say "same name" . (== name) =<< makeStableName =<< readIORef rest
  say "while held" =<< deRefWeak weak
  writeIORef rest []
  performMajorGC
  say "once dropped" =<< deRefWeak weak

-- Each region is reachable only through the weak pointer of the one before.
weakChain :: Int -> IO ()
weakChain n = do
  keys <- forM [1 .. 20] $ \i -> compact [i, n] >>= evaluate . getCompact
  weaks <- forM (reverse (zip keys (tail keys))) $ \(key, next) -> mkWeak key next Nothing
  first <- newIORef $! head keys
  performMajorGC
  say "chain" . length . catMaybes =<< mapM deRefWeak weaks
  say "first" =<< readIORef first

main :: IO ()
main = do
  n <- newIORef 1000 >>= readIORef
  interior n
  weakChain n
